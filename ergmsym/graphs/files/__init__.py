"""Reading and writing graph files. A file gives the graph it holds or an error, never a guess."""
