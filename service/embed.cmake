# Writes the table of service/api/assets.h to OUTPUT, from the files in FOLDER.
file(GLOB names RELATIVE ${FOLDER} ${FOLDER}/desk/* ${FOLDER}/openapi.yaml)
set(rows "")
foreach(name ${names})
    file(READ ${FOLDER}/${name} hex HEX)
    file(SIZE ${FOLDER}/${name} size)
    string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
    string(APPEND rows "    {\"${name}\", \"${escaped}\", ${size}},\n")
endforeach()
file(WRITE ${OUTPUT}
    "#include \"service/api/assets.h\"\n\nconst struct asset assets[] = {\n${rows}    {0},\n};\n")
