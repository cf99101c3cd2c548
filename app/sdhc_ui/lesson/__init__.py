"""The Lesson: its steps, and the figure and question of each."""
