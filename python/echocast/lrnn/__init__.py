"""The core of `LRNN`: linear recurrent networks, reduced to a few states. See docs/lrnn.md."""
