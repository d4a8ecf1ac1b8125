package config

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"pooldeck/backend"
)

// key is one key of the file. These tables drive reading and the JSON Schema.
type key struct {
	name string
	value
	// only lists the types of source that have the key. Nil means all.
	only []Type
	help string
}

var (
	// A source's name starts every address, and is typed in shells and filters.
	sourceName   = regexp.MustCompile(`^[^\s/:=*!,"'\\-][^\s/:=*!,"'\\]{0,62}$`)
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,63}$`)
	headerValue  = regexp.MustCompile(`^[ -~]{1,256}$`)
)

func (r *reader) configKeys(c *Config) []key {
	return []key{
		{"sources", r.sources(&c.Sources), nil, "The logins to read, one for each account, project or management cluster."},
		{"refresh", period(&c.Refresh), nil, "How often the console reads the pools on screen, and lists a region of up to 30 pools. The default is 30s."},
		{"theme", r.theme(&c.Theme), nil, "A built-in theme, or the path of a theme file. The default is auto."},
		{"keys", r.bindings(&c.Keys), nil, "Keys for the console's actions, in place of the usual ones."},
		{"mouse", boolean(&c.Mouse), nil, "Let the console take clicks and the wheel."},
		{"ascii", boolean(&c.ASCII), nil, "Draw the console with ASCII alone."},
		{"bell", boolean(&c.Bell), nil, "Ring when a long operation ends. The default is true."},
	}
}

func (r *reader) sourceKeys(s *Source) []key {
	withProfiles := []Type{EKS, ACK}
	return []key{
		{"name", matching(&s.Name, sourceName, `must be one word of at most 63 characters, such as aws-prod, without / : = * ! , quotes or a leading -`), nil,
			"The first part of its pools' addresses."},
		{"type", scalar(&s.Type, schema{Type: "string", Enum: Types}, ParseType), nil, "The kind of cloud."},
		{"profile", anyText(&s.Profile), withProfiles, "A profile of the vendor's CLI. Without it, the vendor's usual variables and files are used."},
		{"credentialsFile", r.path(&s.CredentialsFile), withProfiles, "A file of profiles to read in place of the vendor's usual ones."},
		{"instanceRole", boolean(&s.InstanceRole), withProfiles, "Allow the instance metadata service to be asked for credentials."},
		{"c2rc", r.path(&s.C2RC), []Type{K2}, "The c2rc file, as downloaded. Without it, its variables are read from the environment."},
		{"context", anyText(&s.Context), []Type{Crossplane}, "The kubeconfig context of the management cluster."},
		{"tokenEnv", matching(&s.TokenEnv, variableName, "must be the name of a variable, such as NUBES_API_TOKEN, and never the token itself"), []Type{Nubes},
			"The variable that holds the API token. The default is NUBES_API_TOKEN."},
		{"tokenFile", r.path(&s.TokenFile), []Type{Nubes}, "A file that holds the API token."},
		{"userAgent", matching(&s.UserAgent, headerValue, "must be at most 256 printable ASCII characters, such as Mozilla/5.0"), []Type{Nubes},
			"The User-Agent to send, for a gateway that refuses the default, pooldeck/VERSION."},
		{"regions", r.regions(&s.Regions), []Type{EKS, ACK, K2}, "Where to look for clusters. The default comes from the login."},
		{"endpoint", endpoint(&s.Endpoint), nil, "A URL that receives every call. Plain http is for loopback only."},
		{"readOnly", boolean(&s.ReadOnly), nil, "Refuse every write."},
		{"protected", boolean(&s.Protected), nil, "Confirm each write by typing a name."},
		{"systemPools", poolFilter(&s.SystemPools), nil, "A filter for the pools where the autoscaler and DNS run, which orders a bulk suspend or resume."},
		{"kubeconfig", r.path(&s.Kubeconfig), nil, "A kubeconfig to use in place of KUBECONFIG and ~/.kube/config."},
		{"contexts", r.contexts(&s.Contexts), nil, "The kubeconfig context of each cluster, by its name or id, for nodes and pods."},
		{"cloudOnly", boolean(&s.CloudOnly), nil, "Stay out of its clusters. Counts and outcomes are then the cloud's word."},
		{"budget", r.budget(&s.Budget), nil, "Limits on calls, for each account and region."},
	}
}

func budgetKeys(b *backend.Budget) []key {
	return []key{
		{"inFlight", wholeNumber(&b.InFlight), nil, "Calls at once."},
		{"perSecond", rate(&b.PerSecond), nil, "Calls a second."},
		{"burst", wholeNumber(&b.Burst), nil, "Calls that may go ahead of that rate after a quiet spell."},
	}
}

func (r *reader) budget(into *backend.Budget) value {
	return value{schema{Ref: "#/definitions/budget"}, func(node *yaml.Node) error {
		r.readKeys(node, "budget", budgetKeys(into))
		return nil
	}}
}

func (r *reader) sources(into *[]Source) value {
	return value{schema{Type: "array", Items: &schema{Ref: "#/definitions/source"}}, func(node *yaml.Node) error {
		lines := map[string]int{}
		for _, item := range r.items(node) {
			source := r.source(item)
			name := strings.ToLower(source.Name)
			if first, taken := lines[name]; taken && name != "" {
				r.fail(item, "this source has the same name as the one on line %d; rename one of them", first)
			}
			lines[name] = item.Line
			*into = append(*into, source)
		}
		return nil
	}}
}

func (r *reader) source(node *yaml.Node) Source {
	var source Source
	if node.Kind != yaml.MappingNode {
		r.fail(node, "a source must be made of `key: value` pairs, such as {name: prod, type: eks}")
		return source
	}
	keys := r.sourceKeys(&source)
	found := r.readKeys(node, "a source", keys)
	if found["name"] == nil {
		r.fail(node, "this source has no name; add one, such as `name: prod`")
	}
	if found["type"] == nil {
		r.fail(node, "this source has no type; add `type:` with one of %s", listTypes(Types))
	}
	for _, key := range keys {
		if at := found[key.name]; at != nil && source.Type != "" && !key.belongsTo(source.Type) {
			r.fail(at, "%s is not a key of type %s, only of %s; remove it, or correct the type", key.name, source.Type, listTypes(key.only))
		}
	}
	if source.Type == Crossplane && found["context"] == nil {
		r.fail(node, "this source has no context, and the current one is never followed; add `context:` with a name from `kubectl config get-contexts`")
	}
	if found["tokenEnv"] != nil && found["tokenFile"] != nil {
		r.fail(found["tokenFile"], "tokenEnv and tokenFile are both set; keep one of the two")
	}
	return source
}

func (k key) belongsTo(sourceType Type) bool {
	return k.only == nil || slices.Contains(k.only, sourceType)
}
