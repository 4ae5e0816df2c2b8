# The frame of every plot. Before it, the program sets the ranges, the ticks, and these:
#   width, height                   of the picture, in pixels
#   left, right, top, bottom        its margins
#   x_title, y_title                its axes' titles
# No name reaches gnuplot: each text is a token such as "[12]", which the program replaces in the SVG.
# The greys are chosen to read on a light page and on a dark one.

set terminal svg size width, height dynamic noenhanced font "sans-serif,12" rounded
set lmargin at screen real(left) / width
set rmargin at screen 1 - real(right) / width
set tmargin at screen 1 - real(top) / height
set bmargin at screen real(bottom) / height

ink = "#79828d"
unset key
unset colorbox
set border 1 back linecolor rgb "#8079828d"
set tics scale 0 nomirror textcolor rgb ink
set xtics offset 0, 0.2
set ytics offset 0.3, 0
set grid xtics ytics back linetype 1 linewidth 1 linecolor rgb "#d079828d"
set label x_title at graph 0.5, screen 11.0 / height center textcolor rgb ink
set label y_title at screen 10.0 / width, graph 0.5 center rotate by 90 textcolor rgb ink
