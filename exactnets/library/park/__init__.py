"""After Park, Yun, Lee and Shin (2021)."""
