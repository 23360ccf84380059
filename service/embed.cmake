# Writes the table of service/api/assets.h to OUTPUT, from FILES, named as seen from FOLDER.
set(rows "")
foreach(path ${FILES})
    file(RELATIVE_PATH name ${FOLDER} ${path})
    file(READ ${path} hex HEX)
    file(SIZE ${path} size)
    string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
    string(APPEND rows "    {\"${name}\", \"${escaped}\", ${size}},\n")
endforeach()
file(WRITE ${OUTPUT}
    "#include \"service/api/assets.h\"\n\nconst struct asset assets[] = {\n${rows}    {0},\n};\n")
