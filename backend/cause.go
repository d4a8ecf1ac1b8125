package backend

import (
	"slices"
	"strings"
	"unicode"
)

// Cause is one failure with all that it stopped, so that it is said once.
type Cause[T any] struct {
	// Err is the shortest of the failures, as the one that says least of its own place.
	Err     *Error
	Stopped []T
	// Example is where Err was met, if the others name their own place or address in its stead.
	Example *Address
}

// ByCause gathers the items whose failures one remedy mends, in the order first met: those of one
// [Error.Login], those that read the same, and those of one source that differ only in names and numbers.
// It leaves out an item that has no failure.
func ByCause[T any](items []T, failureOf func(T) (Address, *Error)) (causes []Cause[T]) {
	indexOf := map[string]int{}
	var places []Address
	var varies []bool
	for _, item := range items {
		place, err := failureOf(item)
		if err == nil {
			continue
		}
		exact, alike := causeKeys(place, err)
		i, met := indexOf[exact]
		if !met {
			if i, met = indexOf[alike]; met {
				varies[i] = true
			}
		}
		if !met {
			i, causes, places, varies = len(causes), append(causes, Cause[T]{Err: err}), append(places, place), append(varies, false)
		}
		indexOf[exact], indexOf[alike] = i, i
		causes[i].Stopped = append(causes[i].Stopped, item)
		if len(err.Message) < len(causes[i].Err.Message) {
			causes[i].Err, places[i] = err, place
		}
	}
	for i := range causes {
		if varies[i] {
			causes[i].Example = &places[i]
		}
	}
	return causes
}

func causeKeys(place Address, err *Error) (exact, alike string) {
	if err.Login != "" {
		return "login " + err.Login, "login " + err.Login
	}
	exact = "text " + string(err.Kind) + " " + err.Error()
	if err.Kind == KindLogin {
		return exact, exact // profiles and contexts may differ by a digit alone
	}
	words := slices.DeleteFunc(strings.Fields(err.Message+" "+err.Remedy), func(word string) bool {
		word = strings.Trim(word, `,;:"{}`)
		return word == place.Cluster || word == place.Pool || strings.ContainsFunc(word, unicode.IsDigit)
	})
	return exact, strings.Join(append([]string{"source", place.Source, string(err.Kind), err.Code}, words...), " ")
}

// Why is the failure with its remedy. It says whose it is, where the others' are only like it.
func (c Cause[T]) Why() string {
	if c.Example != nil {
		return "for example in " + c.Example.Place() + ": " + c.Err.Error()
	}
	return c.Err.Error()
}

// Told is the failures that a list has given in full, each with the row that did.
type Told map[string]string

// Once leaves the text of a row as it is the first time that it quotes a failure, which may be nil. After that it points to that row.
func (t Told) Once(row, text string, err *Error) string {
	if err == nil || !strings.Contains(text, err.Error()) {
		return text
	}
	key, _ := causeKeys(Address{}, err)
	if first, told := t[key]; told {
		return strings.Replace(text, err.Error(), err.Brief()+" (see "+first+" above)", 1)
	}
	t[key] = row
	return text
}

// longReason is about a line: anything shorter is quicker to read again than to look up.
const longReason = 80

// Reason is [Told.Once] for a row that has nothing but its reason, which need not quote a failure.
func (t Told) Reason(row, text string, err *Error) string {
	if first, told := t["reason "+text]; told && len(text) > longReason {
		return "the same reason as for " + first
	}
	t["reason "+text] = row
	return t.Once(row, text, err)
}

// Brief stands for the failure where it is given in full elsewhere.
func (e *Error) Brief() string {
	if e.Kind == KindLogin {
		return "login needed"
	}
	return string(e.Kind)
}

// Place is an address without the parts that it lacks.
func (a Address) Place() string {
	return strings.Join(slices.DeleteFunc([]string{a.Source, a.Region, a.Cluster, a.Pool}, func(part string) bool { return part == "" }), "/")
}

// Places names a few places in full, and of more only their sources, every one.
func Places(places []Address) string {
	var all, sources []string
	within, seen := map[string][]Address{}, map[Address]bool{}
	for _, place := range places {
		if seen[place] {
			continue
		}
		if within[place.Source] == nil {
			sources = append(sources, place.Source)
		}
		seen[place], all, within[place.Source] = true, append(all, place.Place()), append(within[place.Source], place)
	}
	if len(all) <= NamesShown {
		return strings.Join(all, ", ")
	}
	return strings.Join(Map(sources, func(source string) string {
		if own := within[source]; len(own) > 1 {
			return source + " (" + countPlaces(own) + ")"
		}
		return within[source][0].Place()
	}), ", ")
}

// countPlaces reads like "2 regions, 1 cluster".
func countPlaces(places []Address) string {
	counts := map[string]int{}
	for _, place := range places {
		switch {
		case place.Pool != "":
			counts["pool"]++
		case place.Cluster != "":
			counts["cluster"]++
		default:
			counts["region"]++
		}
	}
	nouns := slices.DeleteFunc([]string{"region", "cluster", "pool"}, func(noun string) bool { return counts[noun] == 0 })
	return strings.Join(Map(nouns, func(noun string) string { return Counted(counts[noun], noun) }), ", ")
}
