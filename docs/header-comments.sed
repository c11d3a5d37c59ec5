# Shows Doxygen the structure that the headers' comments have by their layout.

# The opening comment describes the file.
1s,^///,/// @file\n///,
# A labelled line starts a paragraph, and its indented continuation is not code.
s,^( *///) (Problem|Cost|Reference|Throws) {2\,},\1\n\1 **\2.** ,
s,^( *///) {9\,},\1 ,
