package vulkan

import "errors"

func askDevices(string) (systemFacts, error) { return systemFacts{}, errors.ErrUnsupported }
