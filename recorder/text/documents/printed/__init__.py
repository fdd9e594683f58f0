"""From words at places on a page to paragraphs and tables in reading order. Pure."""
