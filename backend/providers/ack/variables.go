package ack

import (
	"cmp"
	"os"
	"strings"
)

func (o Options) getenv(name string) string {
	if o.CredentialsFile != "" {
		return ""
	}
	return strings.TrimSpace(os.Getenv(name))
}

// variable reads the one spelling that the SDK knows.
func (o Options) variable(name string) string { return o.getenv("ALIBABA_CLOUD_" + name) }

func (o Options) flag(name string) bool { return strings.EqualFold(o.variable(name), "true") }

// anySpelling tries the prefixes in the CLI's order for keys and regions.
func (o Options) anySpelling(name string) string {
	return cmp.Or(o.variable(name), o.getenv("ALIBABACLOUD_"+name), o.getenv("ALICLOUD_"+name))
}

// newSpellingFirst is the CLI's order for profiles and roles.
func (o Options) newSpellingFirst(name string) string {
	return cmp.Or(o.getenv("ALIBABACLOUD_"+name), o.variable(name))
}

func (o Options) ignoresProfiles() bool {
	return strings.EqualFold(cmp.Or(o.variable("IGNORE_PROFILE"), o.getenv("ALIBABACLOUD_IGNORE_PROFILE")), "true")
}

// namedProfile is the profile that the source or a variable asks for, or "".
func (o Options) namedProfile() string {
	if o.ignoresProfiles() {
		return o.Profile
	}
	return cmp.Or(o.Profile, o.newSpellingFirst("PROFILE"), o.getenv("ALICLOUD_PROFILE"))
}

// filled takes from variables what a profile leaves blank, as the CLI does.
func (o Options) filled(p profile) profile {
	value := func(name string) string { return cmp.Or(o.anySpelling(name), o.getenv(name)) }
	p.Region = cmp.Or(p.Region, cleanRegion(cmp.Or(value("REGION_ID"), o.getenv("REGION"))))
	if p.Mode == modeSSO || p.Mode == modeOAuth {
		return p
	}
	// A secret or token is of use only with its own key.
	if id := value("ACCESS_KEY_ID"); p.KeyID == "" || p.KeyID == id {
		p.keysLent = p.KeyID == "" && id != ""
		p.KeyID, p.Secret, p.Token = id, cmp.Or(p.Secret, value("ACCESS_KEY_SECRET")), cmp.Or(p.Token, value("SECURITY_TOKEN"))
	}
	own := p
	p.RoleARN, p.ExternalID = cmp.Or(p.RoleARN, o.newSpellingFirst("ROLE_ARN")), cmp.Or(p.ExternalID, o.newSpellingFirst("EXTERNAL_ID"))
	p.OIDCProvider = cmp.Or(p.OIDCProvider, o.newSpellingFirst("OIDC_PROVIDER_ARN"))
	p.OIDCTokenFile = cmp.Or(p.OIDCTokenFile, o.newSpellingFirst("OIDC_TOKEN_FILE"))
	switch p.withMode().Mode {
	case modeKeys, modeToken, modeInstance:
		if p.KeyID != "" {
			return own // a role that is not assumed must not change the fingerprint
		}
	case modeURI:
		p.URI = cmp.Or(p.URI, o.variable("CREDENTIALS_URI"))
	}
	return p
}

// forbidsOutsideKeys is the CLI's switch against programs and services that
// give keys. It holds for every source, since it is there to forbid.
func forbidsOutsideKeys() bool {
	value := strings.TrimSpace(os.Getenv(offSwitch))
	return value == "1" || strings.EqualFold(value, "true")
}

const offSwitch = "ALIBABA_CLOUD_DISABLE_EXTERNAL_PROCESS"
