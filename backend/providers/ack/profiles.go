package ack

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/ini.v1"

	"pooldeck/backend/textfile"
)

const maxProfileBytes = 1 << 20

// The aliyun CLI's modes, in lower case.
const (
	modeKeys     = "ak"
	modeToken    = "ststoken"
	modeRole     = "ramrolearn"
	modeChained  = "chainableramrolearn"
	modeInstance = "ecsramrole"
	modeOIDC     = "oidc"
	modeSSO      = "cloudsso"
	modeOAuth    = "oauth"
	modeProcess  = "external"
	modeURI      = "credentialsuri"
)

// profile is an entry of the CLI's config.json. Variables and the SDK's INI
// file are read into the same shape.
type profile struct {
	Name          string `json:"name"`
	Mode          string `json:"mode"`
	Region        string `json:"region_id"`
	KeyID         string `json:"access_key_id"`
	Secret        string `json:"access_key_secret"`
	Token         string `json:"sts_token"`
	TokenExpires  int64  `json:"sts_expiration"`
	RoleARN       string `json:"ram_role_arn"`
	SessionName   string `json:"ram_session_name"`
	SessionLength int    `json:"expired_seconds"`
	ExternalID    string `json:"external_id"`
	Policy        string `json:"policy"`
	STSRegion     string `json:"sts_region"`
	STSEndpoint   string `json:"sts_endpoint"`
	STSInVPC      bool   `json:"enable_vpc"`
	Source        string `json:"source_profile"`
	InstanceRole  string `json:"ram_role_name"`
	OIDCProvider  string `json:"oidc_provider_arn"`
	OIDCTokenFile string `json:"oidc_token_file"`
	SSOAccount    string `json:"cloud_sso_account_id"`
	SSOAccess     string `json:"cloud_sso_access_config"`
	Process       string `json:"process_command"`
	URI           string `json:"credentials_uri"`
	PrivateKey    string `json:"private_key"`

	SSOAddress        string `json:"cloud_sso_sign_in_url"`
	SSOToken          string `json:"access_token"`
	SSOTokenExpires   int64  `json:"cloud_sso_access_token_expire"`
	OAuthSite         string `json:"oauth_site_type"`
	OAuthToken        string `json:"oauth_access_token"`
	OAuthTokenExpires int64  `json:"oauth_access_token_expire"`
	OAuthRefreshToken string `json:"oauth_refresh_token"`

	// keysLent is true where the keys came from variables or a program, and not from the file.
	keysLent bool
}

func (p profile) cleaned() profile {
	for _, field := range []*string{&p.Name, &p.Mode, &p.KeyID, &p.Secret, &p.Token, &p.RoleARN, &p.Source, &p.URI, &p.STSEndpoint, &p.SSOAddress} {
		*field = strings.TrimSpace(*field)
	}
	p.Mode = strings.ToLower(p.Mode)
	p.Region, p.STSRegion = cleanRegion(p.Region), cleanRegion(p.STSRegion)
	return p
}

// withMode gives a profile without a mode the one that the CLI infers.
func (p profile) withMode() profile {
	switch hasKeys := p.KeyID != "" && p.Secret != ""; {
	case p.Mode != "":
	case hasKeys && p.Token != "":
		p.Mode = modeToken
	case hasKeys && p.RoleARN != "":
		p.Mode = modeRole
	case hasKeys:
		p.Mode = modeKeys
	case p.PrivateKey != "":
		p.Mode = "rsakeypair"
	case p.InstanceRole != "":
		p.Mode = modeInstance
	case p.Process != "":
		p.Mode = modeProcess
	case p.OIDCProvider != "" && p.OIDCTokenFile != "" && p.RoleARN != "":
		p.Mode = modeOIDC
	case p.SSOAddress != "":
		p.Mode = modeSSO
	default:
		p.Mode = modeKeys
	}
	return p
}

// origin is the key or token file that a profile starts from, if it starts from one.
func (p profile) origin() string {
	switch p.Mode {
	case modeKeys, modeToken, modeRole:
		return p.KeyID
	case modeOIDC:
		return p.OIDCTokenFile
	}
	return ""
}

// blank is true of the default profile that the CLI leaves behind.
func (p profile) blank() bool { return p.withMode().Mode == modeKeys && p.KeyID == "" }

// profileFile is a file of profiles. One that does not exist is empty.
type profileFile struct {
	Current  string    `json:"current"`
	Profiles []profile `json:"profiles"`

	path  string
	ofCLI bool
}

func (f profileFile) find(name string) (profile, bool) {
	i := slices.IndexFunc(f.Profiles, func(p profile) bool { return p.Name == name })
	if i < 0 {
		return profile{}, false
	}
	return f.Profiles[i], true
}

// chain lists the profiles that lead to an entry's keys, ending with the entry.
func (f profileFile) chain(entry profile) ([]profile, error) {
	steps := []profile{entry.withMode()}
	for steps[0].Mode == modeChained {
		source, ok := f.find(steps[0].Source)
		if !ok {
			return steps, fmt.Errorf("its source_profile %q is not in %s", steps[0].Source, f.path)
		}
		if slices.ContainsFunc(steps, func(step profile) bool { return step.Name == source.Name }) {
			return steps, fmt.Errorf("source_profile leads in a circle through %q; correct it in %s", source.Name, f.path)
		}
		steps = slices.Insert(steps, 0, source.withMode())
	}
	return steps, nil
}

func inHome(parts ...string) string {
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, filepath.Join(parts...))
}

func readCLIConfig(path string) (profileFile, error) {
	file := profileFile{path: path, ofCLI: true}
	data, err := textfile.Read(path, maxProfileBytes)
	if err != nil {
		return file, unlessMissing(err)
	}
	// The decoder's own message can quote a piece of a secret.
	if err := json.Unmarshal(data, &file); err != nil {
		return file, fmt.Errorf("%s is not a valid aliyun CLI config%s; correct it, or move it away and run `aliyun configure`",
			path, faultLine(data, err))
	}
	file.Current = strings.TrimSpace(file.Current)
	for i, entry := range file.Profiles {
		file.Profiles[i] = entry.cleaned()
	}
	return file, nil
}

func faultLine(data []byte, err error) string {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return fmt.Sprintf(" (%s has the wrong type)", wrong.Field)
	}
	if broken, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Sprintf(" (line %d)", 1+strings.Count(string(data[:broken.Offset]), "\n"))
	}
	return ""
}

var iniModes = map[string]string{
	"access_key": modeKeys, "sts": modeToken, "ram_role_arn": modeRole, "ecs_ram_role": modeInstance, "oidc_role_arn": modeOIDC,
}

func readSDKCredentials(path string) (profileFile, error) {
	file := profileFile{path: path}
	data, err := textfile.Read(path, maxProfileBytes)
	if err != nil {
		return file, unlessMissing(err)
	}
	sections, err := ini.LoadSources(ini.LoadOptions{InsensitiveKeys: true}, data)
	if err != nil {
		return file, fmt.Errorf("%s is not a valid INI file; correct it or move it away", path)
	}
	for _, section := range sections.Sections() {
		if len(section.Keys()) == 0 {
			continue
		}
		value := func(key string) string { return section.Key(key).Value() }
		kind := strings.ToLower(value("type"))
		file.Profiles = append(file.Profiles, profile{
			Name: section.Name(), Mode: cmp.Or(iniModes[kind], kind), Region: value("region_id"),
			KeyID: value("access_key_id"), Secret: value("access_key_secret"), Token: value("security_token"),
			RoleARN: value("role_arn"), SessionName: value("role_session_name"), Policy: value("policy"),
			InstanceRole: value("role_name"), OIDCProvider: value("oidc_provider_arn"), OIDCTokenFile: value("oidc_token_file_path"),
		}.cleaned())
	}
	return file, nil
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
