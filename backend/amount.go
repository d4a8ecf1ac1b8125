package backend

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Amount is a size as typed: N, +N, -N, +N% or -N%. The zero Amount is no change.
type Amount struct {
	N                        int
	Given, Relative, Percent bool
}

func amountOf(count Count) Amount { return Amount{N: count.N, Given: count.Known} }

func (a Amount) String() string {
	switch {
	case a.Percent:
		return fmt.Sprintf("%+d%%", a.N)
	case a.Relative:
		return fmt.Sprintf("%+d", a.N)
	}
	return strconv.Itoa(a.N)
}

func (a Amount) absolute() bool { return a.Given && !a.Relative }

// From is the size that the amount asks of one that is now so, and unknown if it asks for none.
// A percentage gives the next multiple of stride, so it errs towards more nodes either way.
func (a Amount) From(now Count, stride int) (Count, error) {
	if !a.Relative {
		return Count{N: a.N, Known: a.Given}, nil
	}
	n := now.N + a.N
	if a.Percent {
		n = ceilingOf(ceilingOf(now.N*(100+a.N), 100), stride) * stride
	}
	switch {
	case !now.Known:
		return now, fmt.Errorf("that size is unknown, so %s has nothing to count from; give an absolute size", a)
	case n < 0:
		return now, fmt.Errorf("%d %s would be a negative size; the most that can be taken off is %d", now.N, a, now.N)
	}
	return Known(n), nil
}

func ceilingOf(n, divisor int) int { return (n + divisor - 1) / divisor }

var percentPattern = regexp.MustCompile(`^(\+\d{1,4}|-\d{1,2}|-100) ?%$`)

func isRelative(quantity string) bool {
	return strings.HasPrefix(quantity, "+") || strings.HasPrefix(quantity, "-")
}

// CheckLimitEdit checks a limit as typed, which may count from the present limit, as +16 and -25% do.
func CheckLimitEdit(name, quantity string) error {
	switch {
	case percentPattern.MatchString(quantity):
		return checkResource(name)
	case strings.HasSuffix(quantity, "%"):
		return fmt.Errorf("%.40q is not a change of %s; give a whole percentage with its sign, such as +50%%", quantity, name)
	case strings.HasPrefix(quantity, "-"):
		// That is a quantity to Kubernetes, and one slip away from the removal.
		return fmt.Errorf("a limit is never negative; give the whole quantity, a cut such as %s=-25%%, or %[1]s- to remove the limit", name)
	case isRelative(quantity) && len(quantity) > 1:
		return checkLimit(name, quantity[1:])
	}
	return checkLimit(name, quantity)
}

// Resolved gives edits of these limits with whole quantities in place of relative ones.
func (l Limits) Resolved(edits Limits) (Limits, error) {
	for _, name := range edits.Resources() {
		change := edits.Of(name)
		if !isRelative(change) {
			continue
		}
		if err := CheckLimitEdit(name, change); err != nil {
			return edits, err
		}
		limit, err := resource.ParseQuantity(l.Of(name))
		if err != nil || limit.Sign() < 0 {
			return edits, fmt.Errorf("the pool has no %s limit for %s to count from; give an absolute quantity", name, change)
		}
		if limit, err = changed(limit, change); err != nil {
			return edits, err
		}
		quantity := limit.String()
		if whole, ok := limit.AsInt64(); ok && (name == CPU || name == Nodes) {
			quantity = strconv.FormatInt(whole, 10) // not 1k
		}
		edits = edits.With(name, quantity)
	}
	return edits, nil
}

// changed rounds a percentage up to whole units or, of bytes, to whole MiB.
func changed(limit resource.Quantity, change string) (resource.Quantity, error) {
	digits, isPercent := strings.CutSuffix(change, "%")
	if !isPercent {
		by, err := resource.ParseQuantity(change)
		limit.Add(by)
		return limit, err
	}
	percent, err := strconv.Atoi(strings.TrimSpace(digits))
	unit := 1.0
	if limit.Format == resource.BinarySI {
		unit = 1 << 20
	}
	whole := math.Ceil(limit.AsApproximateFloat64()*float64(100+percent)/100/unit) * unit
	if whole >= math.MaxInt64 {
		return limit, fmt.Errorf("%s %s is too large for a limit", limit.String(), change)
	}
	return *resource.NewQuantity(int64(whole), limit.Format), err
}
