package config

import "strings"

const starterHead = `# pooldeck's config. It holds no secrets. Check it with: pooldeck doctor
#
# Any source can also have:
#   protected: true              confirm each write by typing a name
#   readOnly: true               refuse every write
#   cloudOnly: true              stay out of its clusters
#   systemPools: "name:system*"  where the autoscaler and DNS run
sources:
`

const starterExamples = `  # Examples of each type:
  # - {name: aws, type: eks, profile: prod, regions: [eu-west-1, us-east-1]}
  # - {name: ali, type: ack, profile: default, regions: [cn-hangzhou]}
  # - {name: msk, type: k2, c2rc: ~/c2rc.sh}
  # - {name: mgmt, type: crossplane, context: mgmt}
  # - {name: edge, type: nubes, tokenEnv: NUBES_API_TOKEN}

# refresh: 30s
# theme: auto
# mouse: false
# keys: {suspend: [Z]}
`

// Starter writes a commented config with the sources that were found. The
// candidates are commented out, for their user to choose among.
func Starter(found, candidates []Source) (string, error) {
	sources, err := Render(found)
	if err != nil {
		return "", err
	}
	offered, err := Render(candidates)
	if err != nil {
		return "", err
	}
	if offered != "" {
		sources += "\n  # Kubeconfig contexts. Uncomment any whose cluster runs Crossplane.\n"
	}
	for line := range strings.Lines(offered) {
		sources += "  # " + strings.TrimPrefix(line, "  ")
	}
	return starterHead + sources + "\n" + starterExamples, nil
}
