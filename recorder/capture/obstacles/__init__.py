"""Recognises what stood in for a page: a rate limit, a bot challenge or a login wall."""

from recorder.capture.obstacles.arrival import Arrival
from recorder.capture.obstacles.challenges import declares_challenge
from recorder.capture.obstacles.recognition import obstacle

__all__ = ["Arrival", "declares_challenge", "obstacle"]
