package eks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/kballard/go-shellquote"

	"pooldeck/backend/textfile"
)

const (
	maxLoginFileBytes = 4 << 20
	// unusedHeading parts a section from the one above, under a name that the SDK drops from either file.
	unusedHeading = "[profile \x00]"
)

var (
	// A heading may have any text after it. The first form is the one that the SDK knows.
	heading       = regexp.MustCompile(`^\[([^#;]*)\]\s*(?:[#;]|$)|^\[(.*)\]`)
	brokenHeading = regexp.MustCompile(`^\[|^[^#;=:]*\]$`)
	namedHeading  = regexp.MustCompile(`^(profile|sso-session|services)\s+(.+)`)
	identityLine  = regexp.MustCompile(`^(?i)(aws_access_key_id|aws_secret_access_key|role_arn|source_profile|credential_source|credential_process|login_session|web_identity_token_file|sso_account_id|sso_role_name)\s*[=:]\s*(.*)`)
)

// profileFile is one of the AWS CLI's files. The SDK parses it, but passes over
// a heading that it does not know, and gives its keys to the profile above. So
// the SDK is shown the file with each heading respelt to mean what it does to the CLI.
type profileFile struct {
	path  string
	lines []string
	// sections are by kind and name: "profile my prod".
	sections map[string]*section
	// fault spoils every profile.
	fault error
}

type section struct {
	spelling string
	at       int
	// identity has the settings that decide who signs.
	identity map[string]setting
	fault    error
}

type setting struct {
	value string
	lines []int
}

// profileFiles are the config file and the credentials file.
type profileFiles [2]profileFile

func (o Options) readProfiles() *profileFiles {
	var files profileFiles
	for i, path := range o.profilePaths() {
		text, err := textfile.Read(path, maxLoginFileBytes)
		if _, unopened := errors.AsType[*fs.PathError](err); unopened && o.CredentialsFile == "" {
			err = nil // as in the CLI
		}
		lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), "\n")
		files[i] = profileFile{path: path, lines: lines, sections: map[string]*section{}, fault: err}
		files[i].respell(i == 0)
		files[i].refuseInheritedIdentity()
	}
	return &files
}

func (f *profileFile) respell(isConfig bool) {
	// A line that is indented deeper than the setting above continues its value.
	current, depth := &section{identity: map[string]setting{}}, math.MaxInt
	for i, written := range f.lines {
		line := strings.TrimSpace(written)
		if line == "" || line[0] == '#' || line[0] == ';' {
			continue
		}
		indent := strings.Index(written, line)
		continues := indent > depth
		if !continues {
			depth = indent
		}
		if match := heading.FindStringSubmatch(line); match != nil && (match[1] != "" || !continues) {
			current, depth = f.open(i, strings.TrimSpace(match[1]+match[2]), match[1] != "", isConfig), math.MaxInt
		} else if !continues && brokenHeading.MatchString(line) {
			f.fault = cmp.Or(f.fault, f.faultAt(i, "is a heading that lacks a bracket"))
		} else if match := identityLine.FindStringSubmatch(line); match != nil {
			key := strings.ToLower(match[1])
			former, again := current.identity[key]
			if again && former.value != match[2] {
				current.fault = cmp.Or(current.fault, f.faultAt(i, fmt.Sprintf("sets %s again, after line %d", key, former.lines[0]+1)))
			}
			current.identity[key] = setting{match[2], append(former.lines, i)}
		}
	}
}

// refuseInheritedIdentity spoils each section that the CLI, unlike the SDK, would give an identity from [DEFAULT].
func (f *profileFile) refuseInheritedIdentity() {
	shared := cmp.Or(f.sections["other DEFAULT"], f.sections["profile DEFAULT"])
	if shared == nil || shared.spelling != "DEFAULT" {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(shared.identity)) {
		for _, own := range f.sections {
			if _, set := own.identity[key]; !set {
				own.fault = cmp.Or(own.fault, f.faultAt(shared.identity[key].lines[0], "sets "+key+" under [DEFAULT], which the AWS SDK does not pass on to profiles"))
			}
		}
	}
}

// open respells the heading on a line, and returns its section.
func (f *profileFile) open(at int, spelling string, knownToSDK, isConfig bool) *section {
	id, forSDK, knownToCLI := "profile "+spelling, spelling, true
	if named := namedHeading.FindStringSubmatch(spelling); isConfig && named != nil {
		words, _ := shellquote.Split(named[2])
		knownToCLI = len(words) == 1
		if knownToCLI {
			named[2] = words[0]
		}
		id = named[1] + " " + named[2]
		forSDK = id
	} else if isConfig && spelling != "default" {
		id = "other " + spelling
	}
	if !knownToSDK || forSDK != spelling {
		f.lines[at] = "[" + forSDK + "]"
	}
	opened, former := &section{spelling: spelling, at: at, identity: map[string]setting{}}, f.sections[id]
	switch {
	case strings.ContainsAny(forSDK, "#;"):
		f.lines[at], opened.fault = unusedHeading, f.faultAt(at, "has # or ; in a name, which the AWS SDK cannot read")
	case former == nil:
	case former.spelling == spelling:
		return former
	case !knownToCLI:
		f.lines[at] = unusedHeading
		return opened
	default: // of two spellings, the CLI takes the later
		f.lines[former.at] = unusedHeading
	}
	f.sections[id] = opened
	return opened
}

// faultAt does not quote the line, which may hold a secret.
func (f *profileFile) faultAt(i int, what string) error {
	return fmt.Errorf("line %d of %s %s", i+1, f.path, what)
}

// names lists the profiles, sorted.
func (files *profileFiles) names() (names []string) {
	for _, file := range files {
		for id := range file.sections {
			if name, ok := strings.CutPrefix(id, "profile "); ok {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// withPaths gives load the files under paths, which are all that the SDK takes.
// One that had to be changed is a pipe, so that no key is copied to a disk.
func (files *profileFiles) withPaths(load func(configPaths, credentialsPaths []string) error) error {
	var paths []string
	for _, file := range files {
		text := strings.Join(file.lines, "\n")
		if file.fault == nil && holdsText(file.path, text) {
			paths = append(paths, file.path)
			continue
		}
		path, done, err := pipeOf(text)
		if err != nil {
			return fmt.Errorf("%s cannot be handed to the AWS SDK: %w", file.path, err)
		}
		defer done()
		paths = append(paths, path)
	}
	return load(paths[:1], paths[1:])
}

// load leaves the files fit for that profile only.
func (files *profileFiles) load(name string) (profile config.SharedConfig, err error) {
	files.hideOutranked(name)
	err = files.withPaths(func(configPaths, credentialsPaths []string) (err error) {
		profile, err = config.LoadSharedConfigProfile(context.Background(), name, func(load *config.LoadSharedConfigOptions) {
			load.ConfigFiles, load.CredentialsFiles = configPaths, credentialsPaths
		})
		return err
	})
	var fault error
	for _, file := range files {
		fault = cmp.Or(fault, file.fault)
		for link := &profile; link != nil; link = link.Source {
			if own := file.sections["profile "+cmp.Or(link.Profile, name)]; own != nil {
				fault = cmp.Or(fault, own.fault)
			}
		}
	}
	return profile, cmp.Or(fault, aboutSource(err))
}

// aboutSource rewords the SDK's two errors for a source_profile that is of no use, one of which ends in "<nil>".
func aboutSource(err error) error {
	link, broken := errors.AsType[config.SharedConfigAssumeRoleError](err)
	switch {
	case broken && link.Err == nil:
		return fmt.Errorf("its source_profile %s has no credentials", link.Profile)
	case broken && isMissing(link.Err, link.Profile):
		return fmt.Errorf("its source_profile %s does not exist", link.Profile)
	}
	return err
}

// isMissing is false where it is the profile's source_profile that is missing.
func isMissing(err error, name string) bool {
	absent, ok := errors.AsType[config.SharedConfigProfileNotExistError](err)
	return ok && absent.Profile == name
}

func holdsText(path, text string) bool {
	saved, _ := os.ReadFile(path) // a missing file is an empty one
	return strings.ReplaceAll(string(saved), "\r\n", "\n") == text
}
