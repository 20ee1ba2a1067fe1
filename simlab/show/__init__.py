"""What people read: sentences, figures and reports."""
