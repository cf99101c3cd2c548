"""The runs that a person keeps, and the button that saves them."""
