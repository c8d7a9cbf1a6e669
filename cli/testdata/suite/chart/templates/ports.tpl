# a comment
# of two lines
