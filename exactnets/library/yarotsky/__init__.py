"""After Yarotsky (2017)."""
