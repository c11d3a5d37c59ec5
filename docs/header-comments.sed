# Shows Doxygen the structure that the headers' comments have by their layout.

# The opening comment describes the file.
1s,^///,/// @file\n///,
# A labelled line starts a paragraph, and its indented continuation is not code.
s,^( *///) (Problem|Cost|Reference|Throws) {2\,},\1\n\1 **\2.** ,
s,^( *///) {9\,},\1 ,
# A backslash is only a backslash.
\,^ *///,s,\\,\\\\,g
# Sphinx cannot parse a lambda or a designator in a member's default.
s, = \[\]\(.*\) \{\};,;,
s,([a-z_]( = )?\{)\.([a-z_]+ = [^;]*\};),\1\3,
# Private members are no part of the interface.
/^ private:/,/^\};/{/^\};/!d}
