"""What each record rests on, and which answers have lost their evidence."""
