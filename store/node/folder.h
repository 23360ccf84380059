/* The node folder, as the files of store/ know it. Private to store/. */
#pragma once

struct node_folder {
    const char *path;   /* absolute */
    const char *images; /* within it */
    int dir_fd;
};
