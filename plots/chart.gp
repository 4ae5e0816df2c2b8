# Draws a chart's layers, back to front, in the frame of frame.gp. Any of them may be empty.
#   $bars     left right bottom top colour
#   $rules    x y colour                dashed; a blank line ends each
#   $lines    x y colour                series and intervals; a blank line ends each
#   $points   x y colour shape
#   $tips     x y token                 shown when the pointer is over the place

plot $bars using 1:3:1:2:3:4:5 with boxxyerror fillstyle solid noborder linecolor rgb variable, \
     $rules using 1:2:3 with lines dashtype (4, 4) linewidth 1.2 linecolor rgb variable, \
     $lines using 1:2:3 with lines linewidth 1.5 linecolor rgb variable, \
     $points using 1:2:4:3 with points pointtype variable pointsize 0.95 linewidth 1.8 \
         linecolor rgb variable, \
     $tips using 1:2:(sprintf("[%d]", $3)) with labels center
