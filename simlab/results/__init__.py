"""What finished runs say together: comparisons, rankings and other views of them."""
