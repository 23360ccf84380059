/*
 * libclamav makes a temporary folder for every scan and removes it again, and for a small file that
 * costs as much as the scan. It has no setting against this. So this program has a mkdir and an
 * rmdir of its own, which the library calls: each thread keeps one emptied folder, and renames it.
 */
#pragma once

/* Until this is called, and for any folder that is not directly in `scratch`, both act as usual. */
void spare_folders_keep_in(const char *scratch);
