"""Words the answers of review/ as text, Markdown, JSON data, Mermaid, DOT or HTML."""
