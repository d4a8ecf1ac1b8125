package ops

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"pooldeck/backend"
)

// SizeForm works out a form for one pool's sizes, whatever their shape. It holds no state.
type SizeForm struct {
	From  backend.Sizes // what the form opens on
	Rules backend.SizeRules
}

// The labels of a [SizeForm]'s fields, besides those of limits.
const (
	DesiredField     = "Desired"
	MinField         = "Min"
	MaxField         = "Max"
	AutoscalingField = "Autoscaling"
)

// SizeField is one field of a [SizeForm], as it stands after what has been typed.
type SizeField struct {
	Label string // unique in its form
	// Value is what to show in a field that has not been typed in.
	Value string
	// Hint gives the unit or the zones, and is empty for plain nodes.
	Hint string
	// IsLimit is true of a quantity, which cannot be stepped: it has units, and empty is not 0.
	IsLimit bool
	Choices []string // nil for a field that is typed in
	// Applies is false of a field that the pool lacks with autoscaling as it is switched.
	Applies bool
	// Was is the value that the form opened on, if it is now another. Moved is
	// then true if the field was not typed in, and made way for one that was.
	Was   string
	Moved bool
}

// SizeReading is what a [SizeForm] makes of the typed text.
type SizeReading struct {
	// Fields are the same ones, in the same order, whatever is typed.
	Fields []SizeField
	// Changed has what was typed, and the bounds that had to move. A size that
	// is left alone is left out, since the row that it came from may be old.
	Changed backend.Resize
	All     backend.Sizes // every size, as shown
	// Err is the first fault in the typed text.
	Err error
}

// BlankFieldError is the label of a field that has been emptied, and needs a value.
type BlankFieldError string

func (e BlankFieldError) Error() string { return "fill in " + strings.ToLower(string(e)) }

// Read takes the text of the fields that have been edited, by label. With nil it gives the form as it opens.
func (f SizeForm) Read(typed map[string]string) SizeReading {
	position := cmp.Or(backend.Switch(typed[AutoscalingField]), f.From.Autoscaling())
	shape := f.From.Switched(position)
	reading := SizeReading{All: shape}
	all, changed := &reading.All, shape
	parse := func(label string, applies bool, from backend.Count) (size backend.Count) {
		text, edited := typed[label]
		switch {
		case !edited || !applies || reading.Err != nil:
		case strings.TrimSpace(text) == "":
			reading.Err = BlankFieldError(label)
		default:
			size, reading.Err = f.readSize(label, text, from)
		}
		return size
	}
	desired := parse(DesiredField, shape.HasDesired(), f.From.Desired)
	least, most := parse(MinField, shape.HasBounds(), f.From.Min), parse(MaxField, shape.HasBounds(), f.From.Max)
	add := func(label string, applies bool, size, was, floor, ceiling backend.Count) backend.Count {
		_, edited := typed[label]
		if !edited {
			size = within(was, floor, ceiling)
		}
		field := SizeField{Label: label, Applies: applies, Value: countText(size), Hint: f.hint(label)}
		if !applies {
			field.Value, size = countText(was), backend.Count{}
		} else if was.Known && size != was {
			field.Was, field.Moved = was.String(), !edited
		}
		reading.Fields = append(reading.Fields, field)
		return size
	}
	all.Desired = add(DesiredField, shape.HasDesired(), desired, f.From.Desired, least, most)
	all.Min = add(MinField, shape.HasBounds(), least, f.From.Min, backend.Count{}, desired.Or(most))
	all.Max = add(MaxField, shape.HasBounds(), most, f.From.Max, desired.Or(least), backend.Count{})
	reading.Fields = append(reading.Fields, SizeField{
		Label: AutoscalingField, Value: string(cmp.Or(position, backend.Off)), Choices: []string{string(backend.On), string(backend.Off)}, Applies: f.Rules.HasSwitch(f.From),
	})
	f.readLimits(typed, &reading)

	changed.Desired, changed.Min, changed.Max, changed.Limits = desired, least, most, all.Limits
	if all.Min != f.From.Min {
		changed.Min = all.Min
	}
	if all.Max != f.From.Max {
		changed.Max = all.Max
	}
	reading.Changed = backend.ResizeTo(changed, f.From)
	return reading
}

func (f SizeForm) readSize(label, text string, from backend.Count) (backend.Count, error) {
	amount, err := ParseAmount(text)
	if err != nil {
		return backend.Count{}, err
	}
	return amount.From(from, f.stride(label))
}

func (f SizeForm) readLimits(typed map[string]string, reading *SizeReading) {
	offered := "memory"
	if f.Rules.CapsNodes && f.From.HasDesired() {
		offered = backend.Nodes
	}
	for _, resource := range f.From.LimitNames(offered) {
		was := f.From.Limits.Of(resource)
		field := SizeField{Label: resource + " limit", Value: was, Hint: "empty for no limit", IsLimit: true, Applies: true}
		if text, edited := typed[field.Label]; edited && strings.TrimSpace(text) != was {
			whole, err := f.From.Limits.Resolved(backend.Limits("").With(resource, strings.TrimSpace(text)))
			field.Value, field.Was, reading.Err = whole.Of(resource), cmp.Or(was, backend.Unlimited), cmp.Or(reading.Err, err)
		}
		if field.Value != "" {
			reading.All.Limits = reading.All.Limits.With(resource, field.Value)
		}
		reading.Fields = append(reading.Fields, field)
	}
}

func within(size, floor, ceiling backend.Count) backend.Count {
	if size.Known && floor.Known {
		size.N = max(size.N, floor.N)
	}
	if size.Known && ceiling.Known {
		size.N = min(size.N, ceiling.N)
	}
	return size
}

func countText(count backend.Count) string {
	if !count.Known {
		return ""
	}
	return count.String()
}

// stride is the distance between two sizes that a field can have.
func (f SizeForm) stride(label string) int {
	if label == DesiredField || f.From.Autoscaler.PerZone {
		return max(f.Rules.Zones, 1)
	}
	return 1
}

func (f SizeForm) hint(label string) string {
	switch {
	case f.From.Unit != "":
		return "in " + f.From.Unit + "s, not nodes"
	case f.stride(label) > 1:
		return fmt.Sprintf("in all, over %d zones", f.Rules.Zones)
	}
	return ""
}

// Step adds by to a field's text, and goes on to the next size that the pool
// can have. Text that is not a size is left as it is.
func (f SizeForm) Step(label, text string, by int) string {
	size, err := ParseAmount(cmp.Or(strings.TrimSpace(text), "0"))
	if err != nil || size.Relative {
		return text
	}
	next, onward := max(size.N+by, 0), cmp.Compare(by, 0)
	if only := f.Rules.Only; label == DesiredField && len(only) > 0 {
		next = max(min(next, slices.Max(only)), slices.Min(only))
		for by != 0 && !slices.Contains(only, next) {
			next += onward
		}
	}
	for by != 0 && next%f.stride(label) != 0 {
		next += onward
	}
	return strconv.Itoa(next)
}
