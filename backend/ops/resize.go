package ops

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"pooldeck/backend"
)

// Resize names the sizes to change. The zero Resize changes none.
type Resize struct {
	Min, Max    backend.Count
	Desired     Amount
	Autoscaling Switch
}

// Empty reports whether no size is named.
func (z Resize) Empty() bool { return z == Resize{} }

// Check refuses sizes that are out of order whatever the pool.
func (z Resize) Check() error {
	absolute := z.Desired.Given && !z.Desired.Relative
	switch {
	case z.Min.Known && z.Max.Known && z.Min.N > z.Max.N:
		return fmt.Errorf("min %d is above max %d; lower --min or raise --max", z.Min.N, z.Max.N)
	case absolute && z.Min.Known && z.Desired.N < z.Min.N:
		return fmt.Errorf("desired %d is below min %d; lower --min or raise --desired", z.Desired.N, z.Min.N)
	case absolute && z.Max.Known && z.Desired.N > z.Max.N:
		return fmt.Errorf("desired %d is above max %d; raise --max or lower --desired", z.Desired.N, z.Max.N)
	}
	return nil
}

// ResizeTo is the Resize that takes a pool in the given mode to exactly these sizes.
func ResizeTo(sizes backend.Sizes, from backend.Mode) Resize {
	resize := Resize{Min: sizes.Min, Max: sizes.Max, Desired: Amount{N: sizes.Desired.N, Given: sizes.Desired.Known}}
	switch sizes.Mode {
	case from:
	case backend.Autoscaled:
		resize.Autoscaling = On
	case backend.Fixed:
		resize.Autoscaling = Off
	}
	return resize
}

// apply changes base, which is the pool's sizes or those that it will resume to.
func (z Resize) apply(base backend.Sizes, pool *backend.Pool) (backend.Sizes, error) {
	if err := z.Check(); err != nil {
		return base, err
	}
	mode, err := z.modeAfter(base.Mode, pool.Rules.Sizes)
	if err != nil {
		return base, err
	}
	desired, err := z.desiredOf(pool)
	if err != nil {
		return base, err
	}
	after := backend.Sizes{Mode: mode}
	switch mode {
	case backend.Fixed:
		if z.Min.Known || z.Max.Known {
			return base, noBounds(pool.Rules.Sizes)
		}
		if after.Desired = desired.Or(base.Desired); base.Mode != mode {
			after.Desired = desired.Or(pool.Total)
		}
		if !after.Desired.Known && base.Mode != mode {
			return base, errors.New("the pool's node count is unknown; add --desired")
		}
	case backend.Autoscaled:
		if desired.Known {
			return base, errors.New("the pool is autoscaled, so it has no desired size; raise its floor with --min, or add --autoscaling off")
		}
		after.Min, after.Max = z.Min.Or(base.Min), z.Max.Or(base.Max)
	default:
		after.Min, after.Max, after.Desired = z.Min.Or(base.Min), z.Max.Or(base.Max), desired.Or(base.Desired)
		if !desired.Known && after.Desired.Known && after.Min.Known && after.Max.Known && z.Min.Or(z.Max).Known {
			after.Desired.N = min(max(after.Desired.N, after.Min.N), after.Max.N)
		}
	}
	if after == base {
		return after, nil
	}
	return after, checkSizes(after, pool.Rules.Sizes)
}

func noBounds(rules backend.SizeRules) error {
	if rules.CanSwitch {
		return errors.New("the pool is not autoscaled, so it has no min or max; use --desired, or add --autoscaling on")
	}
	return errors.New("the pool has no min or max; use --desired")
}

func (z Resize) modeAfter(mode backend.Mode, rules backend.SizeRules) (backend.Mode, error) {
	wanted := mode
	switch z.Autoscaling {
	case On:
		wanted = backend.Autoscaled
	case Off:
		wanted = backend.Fixed
	}
	if wanted != mode && (mode == backend.Bounded || !rules.CanSwitch) {
		return mode, errors.New("this pool has no autoscaling switch; leave out --autoscaling")
	}
	return wanted, nil
}

func (z Resize) desiredOf(pool *backend.Pool) (backend.Count, error) {
	if !z.Desired.Relative {
		return backend.Count{N: z.Desired.N, Known: z.Desired.Given}, nil
	}
	now := pool.Wanted()
	if pool.Sizes.Mode == backend.Autoscaled {
		if z.Autoscaling != Off {
			return backend.Known(0), nil // refused by the caller, which names --min
		}
		now = pool.Total
	}
	switch n := now.N + z.Desired.N; {
	case !now.Known:
		return now, fmt.Errorf("the pool's size is unknown, so %s has nothing to count from; give a whole size", z.Desired)
	case n < 0:
		return now, fmt.Errorf("%d %s would be a negative size; the most that can go is %d", now.N, z.Desired, now.N)
	default:
		return backend.Known(n), nil
	}
}

func checkSizes(sizes backend.Sizes, rules backend.SizeRules) error {
	least, desired, most := sizes.Min, sizes.Desired, sizes.Max
	if sizes.Mode != backend.Fixed {
		switch {
		case !least.Known || !most.Known:
			return errors.New("the pool needs both bounds; add --min and --max")
		case least.N > most.N:
			return fmt.Errorf("min %d would be above max %d; add --max %d, or lower --min", least.N, most.N, least.N)
		case least.N < rules.LeastMin:
			return fmt.Errorf("this cloud's smallest min is %d; raise --min", rules.LeastMin)
		case most.N < rules.LeastMax:
			return fmt.Errorf("this cloud's smallest max is %d; raise --max, or suspend the pool", rules.LeastMax)
		case desired.Known && desired.N > most.N:
			return fmt.Errorf("desired %d is above max %d; add --max %d", desired.N, most.N, desired.N)
		case desired.Known && desired.N < least.N:
			return fmt.Errorf("desired %d is below min %d; add --min %d", desired.N, least.N, desired.N)
		}
	}
	if largest := max(desired.N, most.N); rules.Most > 0 && largest > rules.Most {
		return fmt.Errorf("%d is above this cloud's limit of %d; choose a smaller size", largest, rules.Most)
	}
	if len(rules.Only) > 0 && desired.Known && !slices.Contains(rules.Only, desired.N) {
		choices := strings.ReplaceAll(strings.Trim(fmt.Sprint(rules.Only), "[]"), " ", ", ")
		return fmt.Errorf("%d is not a size that this pool can have; choose one of %s", desired.N, choices)
	}
	return nil
}

// span is the fewest and the most nodes that sizes ask for.
func span(sizes backend.Sizes) (fewest, most backend.Count) {
	if sizes.Mode == backend.Autoscaled {
		return sizes.Min, sizes.Max
	}
	return sizes.Desired, sizes.Desired
}

// sameBounds compares all but a desired size that an autoscaler may move.
func sameBounds(a, b backend.Sizes) bool {
	if a.Mode == backend.Bounded {
		a.Desired = b.Desired
	}
	return a == b
}
