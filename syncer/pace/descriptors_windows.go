package pace

func descriptorLimit() int { return 1 << 20 }
