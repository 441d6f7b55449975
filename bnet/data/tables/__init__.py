"""Data tables on disk: CSV, Excel and Parquet files to frames and back."""
