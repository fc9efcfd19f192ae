package pace

func DescriptorLimit() int { return 1 << 20 }
