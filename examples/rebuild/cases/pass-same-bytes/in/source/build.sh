#!/bin/sh
LC_ALL=C sort "$1/words.txt" >index.txt
