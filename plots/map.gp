# Draws a map of coloured cells in the frame of frame.gp.
#   $cells    column row colour         row by row

unset grid
unset border
plot $cells using 1:2:(int($3) >> 16):(int($3) >> 8 & 255):(int($3) & 255) with rgbimage
