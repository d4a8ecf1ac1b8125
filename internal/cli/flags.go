package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"pooldeck/backend"
	"pooldeck/backend/ops"
)

// parsedFlag is a flag that is read by one of the product's own parsers. Given
// twice, it must say the same, since either might be the one meant.
type parsedFlag[T comparable] struct {
	into  *T
	parse func(string) (T, error)
	text  string
	given bool
}

func parsed[T comparable](into *T, parse func(string) (T, error)) pflag.Value {
	return &parsedFlag[T]{into: into, parse: parse}
}

func (f *parsedFlag[T]) Set(text string) error {
	value, err := f.parse(text)
	if err != nil {
		return err
	}
	if f.given && value != *f.into {
		return fmt.Errorf("it was already given as %q; give it once", f.text)
	}
	*f.into, f.text, f.given = value, text, true
	return nil
}

func (f *parsedFlag[T]) String() string { return f.text }
func (f *parsedFlag[T]) Type() string   { return "value" }

// someText refuses the empty value that an unset shell variable leaves.
func someText(text string) (string, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return "", errors.New("it may not be empty")
	}
	return text, nil
}

func parseTimeout(text string) (time.Duration, error) {
	timeout, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(text, " ", "")))
	if err != nil || timeout <= 0 || timeout > 24*time.Hour {
		return 0, errors.New("give a time with its unit, up to 24h, such as 90s or 20m")
	}
	return timeout, nil
}

// limitsFlag gathers every --limit. They are read together, since two may contradict each other.
type limitsFlag struct {
	into  *backend.Limits
	words []string
}

func (f *limitsFlag) Set(text string) (err error) {
	f.words = append(f.words, strings.Split(text, ",")...)
	*f.into, err = ops.ParseLimits(f.words)
	return err
}

func (f *limitsFlag) String() string { return strings.Join(f.words, ",") }
func (f *limitsFlag) Type() string   { return "value" }

func (p *program) addResizeFlags(command *cobra.Command, resize *backend.Resize) {
	flags := command.Flags()
	flags.Var(parsed(&resize.Desired, ops.ParseAmount), "desired", "the desired size: `N`, or a change such as +2, -1 or +50%, rounded up")
	flags.Var(parsed(&resize.Min, ops.ParseAmount), "min", "the smallest size: `N`, or a change")
	flags.Var(parsed(&resize.Max, ops.ParseAmount), "max", "the largest size: `N`, or a change")
	flags.Var(parsed(&resize.Autoscaling, ops.ParseSwitch), "autoscaling", "switch the cloud's autoscaling `on|off`")
	flags.Var(&limitsFlag{into: &resize.Limits}, "limit", "a limit, as `RESOURCE=QUANTITY`, where that may be a change, or RESOURCE- to remove one; may be repeated")
	_ = command.RegisterFlagCompletionFunc("limit", p.completeLimit)
}

const forceAll = "all"

func parseForce(names []string) ([]backend.Override, error) {
	var force []backend.Override
	for _, name := range names {
		switch override := backend.Override(strings.ToLower(strings.TrimSpace(name))); {
		case override == forceAll, override == "true":
			force = append(force, ops.Overrides()...)
		case slices.Contains(ops.Overrides(), override):
			force = append(force, override)
		case override != "false":
			return nil, fmt.Errorf("--force has no override named %q; use owner, billing, drift or controller, or --force alone for all", name)
		}
	}
	return force, nil
}

// joinForce reads "--force owner" as "--force=owner". The flag parser would
// take it as forcing everything, on a pool named owner.
func joinForce(args []string) []string {
	for i := 0; i+1 < len(args) && args[i] != "--"; i++ {
		if _, err := parseForce(strings.Split(args[i+1], ",")); args[i] == "--force" && err == nil {
			args = slices.Concat(args[:i], []string{"--force=" + args[i+1]}, args[i+2:])
		}
	}
	return args
}

// checkSwallowedFlags refuses "--reason $UNSET --dry-run", in which the guard
// has become the value of the flag before it.
func checkSwallowedFlags(flags *pflag.FlagSet) (err error) {
	flags.Visit(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			spelling, _, _ := strings.Cut(value, "=")
			if name, long := strings.CutPrefix(spelling, "--"); long && flags.Lookup(name) != nil {
				err = fmt.Errorf("--%s needs a value, and is followed by the flag %s", flag.Name, spelling)
			}
		}
	})
	return err
}

// takes checks the number of arguments, most being -1 for any.
func takes(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return fmt.Errorf("an argument is missing; write pooldeck %s", command.Use)
		case most >= 0 && len(args) > most:
			return fmt.Errorf("%q is one argument too many; write pooldeck %s", args[most], command.Use)
		}
		return nil
	}
}
