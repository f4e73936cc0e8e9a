#!/usr/bin/env python
from m2site.manage import main

if __name__ == "__main__":
    main()
