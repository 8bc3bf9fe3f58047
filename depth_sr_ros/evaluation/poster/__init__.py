"""The experiment of Poggi and Mattoccia's poster."""
