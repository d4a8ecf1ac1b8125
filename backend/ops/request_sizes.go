package ops

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"pooldeck/backend"
)

const (
	// largestSize is twice the nodes that Kubernetes supports in a whole cluster.
	largestSize = 10000
	// mostUnits allows for a size in MiB.
	mostUnits      = 1_000_000_000
	largestPercent = 9999
)

// checkNodeCounts is for sizes that count nodes.
func checkNodeCounts(resize backend.Resize) error {
	if largest := max(resize.Min.N, resize.Max.N, resize.Desired.N, -resize.Min.N, -resize.Max.N, -resize.Desired.N); largest > largestSize {
		return fmt.Errorf("%d is too large; the limit is %d nodes", largest, largestSize)
	}
	return nil
}

// CheckSizes refuses, before any call, the sizes that none of the request's pools could have.
func (r *Request) CheckSizes() error {
	mayCountUnits := r.takesAllKinds() || slices.ContainsFunc(r.Names, func(name string) bool { return strings.Contains(name, backend.SelfManaged.Prefix()) })
	if err := checkNodeCounts(r.Resize); err != nil && !mayCountUnits {
		return fmt.Errorf("%w (name a group that is sized in other units as %sNAME)", err, backend.SelfManaged.Prefix())
	}
	return r.Resize.Check()
}

// Exactly is the amount n.
func Exactly(n int) backend.Amount { return backend.Amount{N: n, Given: true} }

// ParseAmount reads N, +N, -N, +N% or -N%.
func ParseAmount(text string) (backend.Amount, error) {
	text = strings.TrimSpace(text)
	digits, percent := strings.CutSuffix(text, "%")
	relative := strings.HasPrefix(text, "+") || strings.HasPrefix(text, "-")
	if relative {
		digits = digits[1:]
	}
	n, err := strconv.ParseUint(strings.TrimSpace(digits), 10, 32)
	amount := backend.Amount{N: int(n), Given: true, Relative: relative, Percent: percent}
	if strings.HasPrefix(text, "-") {
		amount.N = -amount.N
	}
	switch {
	case percent && (err != nil || amount.N < -100 || amount.N > largestPercent):
		return backend.Amount{}, fmt.Errorf("%q is not a whole percentage from -100%% to +%d%%, such as +50%%", shorten(text), largestPercent)
	case percent && !relative:
		return backend.Amount{}, fmt.Errorf("%s could mean more or fewer; write +%[1]s or -%[1]s", shorten(text))
	case errors.Is(err, strconv.ErrRange), n > mostUnits:
		return backend.Amount{}, fmt.Errorf("%s is too large; the limit is %d nodes, or %d weighted units", shorten(text), largestSize, mostUnits)
	case err != nil:
		return backend.Amount{}, fmt.Errorf("%q is not a whole number of nodes, such as 3, or a change, such as +2 or +50%%", shorten(text))
	}
	return amount, nil
}

// ParseSwitch reads on or off, in their usual spellings.
func ParseSwitch(text string) (backend.Switch, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "on", "true", "yes":
		return backend.On, nil
	case "off", "false", "no":
		return backend.Off, nil
	}
	return "", fmt.Errorf("%q is neither on nor off", shorten(text))
}

// shorten keeps a refusal readable, however long the input was.
func shorten(text string) string {
	const most = 80
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}

// ParseLimits reads edits of limits: resource=quantity, where that may be relative, and resource- to remove one.
func ParseLimits(words []string) (backend.Limits, error) {
	edits, err := parseEdits("limit", words, PairEdit.sameKey, func(word string) (PairEdit, error) {
		resource, quantity, sets := strings.Cut(word, "=")
		resource, removes := strings.CutSuffix(resource, "-")
		edit := PairEdit{Key: backend.ResourceName(resource), Value: strings.TrimSpace(quantity), Remove: removes}
		if edit.Key == "" || sets == removes || sets && edit.Value == "" {
			return edit, errors.New("write resource=quantity, as in cpu=64, or resource- to remove the limit")
		}
		return edit, backend.CheckLimitEdit(edit.Key, edit.Value)
	})
	var limits backend.Limits
	for _, edit := range edits {
		limits = limits.With(edit.Key, edit.Value)
	}
	return limits, err
}
