"""What the stored features of a picture are."""

# Stored analyses and trained models carry this name. Change it with anything that changes their features.
VERSION = "2"
VOCABULARY = "photodesk-news-1"

EDGES = ("edges_vertical", "edges_rising", "edges_horizontal", "edges_falling")
# Table 1 of Marcelino et al. (2018). The first of its eleven, the edges, is one number for each direction.
VISUAL = (
    *EDGES,
    "thirds",
    "focus",
    "entropy",
    "faces",
    "luminance",
    "simplicity",
    "area",
    "aspect",
    "orientation",
    "colourfulness",
)
# Section 5.2 of the same paper.
SYNTHETIC = (
    "transitions",
    "hard_transitions",
    "transition_ratio",
    "commonest_colour",
    "dominant_colours",
    "horizontal_lines",
    "vertical_lines",
    "corners",
)
LAYOUT = ("seam_across", "seam_down", "border", "pure_white", "pure_black")
TECHNICAL = ("detail", "coarse_detail", "crispness", "coarse_crispness", "steadiness", "noise", "blockiness")
EXPOSURE = ("highlights", "contrast", "burnt")
FEATURES = (*VISUAL, *SYNTHETIC, *LAYOUT, *TECHNICAL, *EXPOSURE, "caption_words")
# The features that blur lowers.
SHARPNESS = ("focus", "detail", "coarse_detail", "crispness", "coarse_crispness")

# An embedding is six unit vectors from different depths of the backbone. The first, its class token, is the one to
# compare pictures by; the others keep the style and layout that the class token has learnt to ignore.
CLASS_TOKEN = slice(0, 384)
PALETTE = slice(2 * 384, 3 * 384)  # the shallowest, which is mostly colour, light and texture
EMBEDDING_SIZE = 6 * 384

# The backbone's patches, in rows and columns. A picture takes the grid nearest its shape, and so keeps its
# proportions at an even cost.
GRIDS = ((7, 15), (8, 13), (9, 12), (10, 10), (12, 9), (13, 8), (15, 7))

# The deep analysis is stored apart and has names of its own, so that a change to it leaves all of the above valid.
DEEP_VERSION = "1"
DEEP_VOCABULARY = "photodesk-news-2"
DEEP_EMBEDDING_SIZE = 768
