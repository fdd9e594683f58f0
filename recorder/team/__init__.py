"""What people do about an archive, each as a signed record."""
