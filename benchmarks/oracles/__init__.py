"""Random models, and checks of ergmsym's answers that share no code with it."""
