// The strain view's scale.
#pragma once

#define STRAIN_DECADES 4 // the scale is logarithmic, and ends at a strain of 1

extern const float strain_colours[STRAIN_DECADES + 1][3]; // sRGB, at each power of ten

// The greatest principal strain of warp, weft and shear, but no less than the scale's start.
float strain_shown(const float strain[3]);
