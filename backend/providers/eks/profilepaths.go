package eks

import (
	"cmp"
	"os"
	"os/user"
	"regexp"
	"runtime"
	"strings"

	"github.com/aws/aws-sdk-go-v2/config"
)

var (
	variableInPath = regexp.MustCompile(`\$\w+|\$\{\w+\}|%\w+%`)
	homeInPath     = regexp.MustCompile(`^~[^/\\]*`)
)

// profilePaths are those of the config file and the credentials file.
func (o Options) profilePaths() []string {
	return []string{
		cmp.Or(o.CredentialsFile, expanded(variable("AWS_CONFIG_FILE")), config.DefaultSharedConfigFilename()),
		cmp.Or(o.CredentialsFile, expanded(variable("AWS_SHARED_CREDENTIALS_FILE")), config.DefaultSharedCredentialsFilename()),
	}
}

// expanded fills in variables and ~, as the CLI does. What is unknown stays as written.
func expanded(path string) string {
	path = variableInPath.ReplaceAllStringFunc(path, func(written string) string {
		if value, set := os.LookupEnv(strings.Trim(written, "${}%")); set && (written[0] == '$' || runtime.GOOS == "windows") {
			return value
		}
		return written
	})
	return homeInPath.ReplaceAllStringFunc(path, func(written string) string {
		if written == "~" {
			home, _ := os.UserHomeDir()
			return cmp.Or(home, written)
		}
		if owner, err := user.Lookup(written[1:]); err == nil {
			return owner.HomeDir
		}
		return written
	})
}
