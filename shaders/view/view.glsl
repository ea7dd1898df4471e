// What every shader of the viewer starts with. Shaders work in stage space, where all that the camera frames
// lies within the unit sphere. `struct view_block` in client/simview/drawing/uniforms.h mirrors the block.
precision highp float;
precision highp int;

layout(std140) uniform View {
    mat4 to_clip;
    vec4 centre;  // of the stage, in metres; w: stage units per metre
    vec4 eye;     // w: 1 if it is a scope
    vec4 forward; // with `right` and `top`, the ray through a corner of the picture
    vec4 right;
    vec4 top;
    vec4 up;
    vec4 picture;    // xy: its size in pixels; z: the side of a cell of air
    vec4 smoke_low;  // corners of the box that holds the smoke; w: the length of a step through it
    vec4 smoke_high; // w: extinction per stage unit at a texel of 1, or 0 if there is no smoke
    vec4 lamp;       // a flame or a headlight; w: its radius
    vec4 lamp_light; // what it gives at a distance of 1; w: the share of daylight that there is
    vec4 strain_colours[STRAIN_DECADES + 1]; // sRGB, at each power of ten up to 1
    vec4 to_light[LIGHT_COUNT];  // the sun, and then the directions that stand for the sky
    mat4 to_shadow[LIGHT_COUNT]; // from stage space to each one's clip space
};
