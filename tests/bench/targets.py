"""What the scenes of cases_cloth.py and cases_smoke.py should reach on two cores, by series."""

MOST_MS = {
    "drape over a sphere": 16,
    "cape on 12 capsules": 4,
    "dress, walking": 6,
    "dress, bodice carried": 1.5,
    "campfire, 64 by 96 by 64": 1000 / 60,
    "surgery, cutting": 1000 / 60,
    "surgery, suction": 1000 / 60,
}

# These may cost twice what each of some other series does at the same size.
AT_MOST_TWICE = {
    "curtain, cut in every step": ["curtain, after the cut", "curtain, whole"],
    "plume under a sheet": ["plume"],
}
