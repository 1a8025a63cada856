//! Rectangular boards of `x` and `o` stones as text.
