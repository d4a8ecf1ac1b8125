package eksrules

import (
	"regexp"
	"slices"

	"pooldeck/backend"
)

// shortagePatterns name in their groups what a message tells of a shortage.
var shortagePatterns = []*regexp.Regexp{
	regexp.MustCompile(`sufficient (?P<type>\S+) capacity in the Availability Zone you requested \((?P<zone>[\w-]+)\)`),
	regexp.MustCompile(`instance type \((?P<type>\S+?)\) is not supported in your requested Availability Zone \((?P<zone>[\w-]+)\)`),
	regexp.MustCompile(`not enough free addresses in subnet '(?P<subnet>[^']+)'`),
	regexp.MustCompile(`sufficient (?P<type>\S+\.\S+) capacity in zones`),
}

// unplacedShortage names no type or place, as for a quota, and so is of all that the pool has.
var unplacedShortage = regexp.MustCompile(`(?i)no Spot capacity|SpotMaxPriceTooLow|InsufficientInstanceCapacity|UnfulfillableCapacity|sufficient (\S+ )?capacity|` +
	`InsufficientFreeAddresses|enough free addresses|VcpuLimitExceeded|InstanceLimitExceeded|MaxSpotInstanceCountExceeded|vCPU limit`)

// Shortages lists, each once, what EC2's messages about failed launches say is lacking.
func Shortages(messages ...string) (found []backend.Shortage) {
	add := func(one backend.Shortage) {
		if !slices.Contains(found, one) {
			found = append(found, one)
		}
	}
	for _, message := range messages {
		placed := false
		for _, pattern := range shortagePatterns {
			for _, match := range pattern.FindAllStringSubmatchIndex(message, -1) {
				part := func(name string) string { return string(pattern.ExpandString(nil, name, message, match)) }
				add(backend.Shortage{Type: part("$type"), Zone: part("$zone"), Subnet: part("$subnet")})
				placed = true
			}
		}
		if !placed && unplacedShortage.MatchString(message) {
			add(backend.Shortage{})
		}
	}
	return found
}
