package random

import (
	"encoding/base64"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/Masterminds/sprig/v3"
	"golang.org/x/crypto/bcrypt"
)

// function describes one of Sprig's that can give two results for the same arguments.
type function struct {
	// family joins the functions whose values can stand for each other.
	family string
	// fits reports whether a value is one that the call could have given. It is nil for text, where any will do.
	fits func(c call, value Value, now time.Time) bool
	// derived is set when the value is made from its arguments, as a hash is.
	derived bool
	// standIn gives a result of the same form in no time, which no YAML around it can trip over. It is nil where the real one will do.
	standIn func(c call) (Value, error)
}

const (
	familyText        = "text"
	familyCertificate = "certificate"
	familyAuthority   = "authority"
	familyKey         = "key"
	familyBytes       = "bytes"
	familyInteger     = "integer"
	functionNow       = "now"
)

var functions = map[string]function{
	"randAlphaNum": {family: familyText, standIn: letters},
	"randAlpha":    {family: familyText},
	"randAscii":    {family: familyText, standIn: letters},
	"randNumeric":  {family: familyText},
	"uuidv4":       {family: familyText},
	"randBytes":    {family: familyBytes, fits: func(_ call, value Value, _ time.Time) bool { return isBase64(value.Text) }, standIn: lettersAsBytes},
	"randInt":      {family: familyInteger, fits: isInRange},
	"shuffle":      {family: "shuffle", fits: isShuffled, derived: true},
	"bcrypt":       {family: "hash", fits: isHashOf, derived: true, standIn: standInHash},
	"htpasswd":     {family: "hash", fits: isHashOf, derived: true, standIn: standInHash},
	"encryptAES":   {family: "cipher", fits: isEncrypted, derived: true},

	"genPrivateKey":            {family: familyKey, fits: isKeyOfType, standIn: func(call) (Value, error) { return Value{Text: quickKey()}, nil }},
	"genCA":                    {family: familyAuthority, fits: isCertificateFor, derived: true, standIn: withQuickKey},
	"genSelfSignedCert":        {family: familyCertificate, fits: isCertificateFor, derived: true, standIn: withQuickKey},
	"genSignedCert":            {family: familyCertificate, fits: isCertificateFor, derived: true, standIn: withQuickKey},
	"genCAWithKey":             {family: familyAuthority, fits: isCertificateFor, derived: true},
	"genSelfSignedCertWithKey": {family: familyCertificate, fits: isCertificateFor, derived: true},
	"genSignedCertWithKey":     {family: familyCertificate, fits: isCertificateFor, derived: true},
}

func (f function) isCertificate() bool {
	return f.family == familyCertificate || f.family == familyAuthority
}

// isPlain is false for a key, and for what is made from other values.
func (f function) isPlain() bool { return !f.derived && f.family != familyKey }

// Draws reports whether a function's result is recorded.
func Draws(name string) bool {
	_, random := functions[name]
	_, readsClock := clockFunctions(nil)[name]
	return random || readsClock
}

var library = sync.OnceValue(sprig.TxtFuncMap)

// call is one use of a function. Its arguments have the types that Sprig asks for, but a certificate is a Value.
type call struct {
	name string
	args []any
}

func (c call) function() function { return functions[c.name] }

func (c call) fits(value Value, now time.Time) bool {
	fits := c.function().fits
	return fits == nil || fits(c, value, now)
}

// draw runs Sprig's function.
func (c call) draw() (Value, error) {
	fn := reflect.ValueOf(library()[c.name])
	args := make([]reflect.Value, len(c.args))
	for i, arg := range c.args {
		if args[i] = reflect.ValueOf(arg); args[i].Type() == reflect.TypeFor[Value]() {
			args[i] = arg.(Value).as(fn.Type().In(i))
		}
	}
	results := fn.Call(args)
	if len(results) == 2 && !results[1].IsNil() {
		return Value{}, results[1].Interface().(error)
	}
	return valueOf(results[0]), nil
}

func (c call) drawStandIn() (Value, error) {
	if standIn := c.function().standIn; standIn != nil {
		return standIn(c)
	}
	return c.draw()
}

// wrap gives a function of the same signature as Sprig's, whose results come from answer.
func wrap(name string, answer func(call) (Value, error)) any {
	signature := reflect.TypeOf(library()[name])
	return reflect.MakeFunc(signature, func(given []reflect.Value) []reflect.Value {
		c := call{name: name}
		for _, arg := range given {
			if arg.Kind() == reflect.Struct {
				c.args = append(c.args, valueOf(arg))
			} else {
				c.args = append(c.args, arg.Interface())
			}
		}
		value, err := answer(c)
		if err != nil {
			// text/template turns this into the call's error; not every function returns one.
			panic(err)
		}
		results := []reflect.Value{value.as(signature.Out(0))}
		if signature.NumOut() == 2 {
			results = append(results, reflect.Zero(signature.Out(1)))
		}
		return results
	}).Interface()
}

// valueOf takes a string, an int or Sprig's certificate, whose type is not exported.
func valueOf(result reflect.Value) Value {
	switch result.Kind() {
	case reflect.Struct:
		return Value{Text: result.FieldByName("Cert").String(), Key: result.FieldByName("Key").String()}
	case reflect.Int:
		return Value{Text: strconv.FormatInt(result.Int(), 10)}
	}
	return Value{Text: result.String()}
}

func (v Value) as(wanted reflect.Type) reflect.Value {
	result := reflect.New(wanted).Elem()
	switch wanted.Kind() {
	case reflect.Struct:
		result.FieldByName("Cert").SetString(v.Text)
		result.FieldByName("Key").SetString(v.Key)
	case reflect.Int:
		// The value fits its call, so it is an integer.
		number, _ := strconv.ParseInt(v.Text, 10, 64)
		result.SetInt(number)
	default:
		result.SetString(v.Text)
	}
	return result
}

// harmless text means nothing to YAML or to a template, wherever it stands.
var harmless = regexp.MustCompile(`^[A-Za-z0-9+/][A-Za-z0-9+/=_-]*$`)

func isBase64(text string) bool {
	_, err := base64.StdEncoding.DecodeString(text)
	return err == nil && harmless.MatchString(text)
}

func isInRange(c call, value Value, _ time.Time) bool {
	number, err := strconv.Atoi(value.Text)
	return err == nil && c.args[0].(int) <= number && number < c.args[1].(int)
}

func isShuffled(c call, value Value, _ time.Time) bool {
	sorted := func(text string) []rune { return slices.Sorted(slices.Values([]rune(text))) }
	return slices.Equal(sorted(c.args[0].(string)), sorted(value.Text))
}

// bcryptHash admits no cost that would take long to check.
var bcryptHash = regexp.MustCompile(`^\$2[aby]\$(0\d|1[0-2])\$[./A-Za-z0-9]{53}$`)

// userPrefix is what htpasswd puts before the hash.
func (c call) userPrefix() string {
	if len(c.args) == 2 {
		return c.args[0].(string) + ":"
	}
	return ""
}

func isHashOf(c call, value Value, _ time.Time) bool {
	hashed, sameUser := strings.CutPrefix(value.Text, c.userPrefix())
	password := c.args[len(c.args)-1].(string)
	return sameUser && bcryptHash.MatchString(hashed) && bcrypt.CompareHashAndPassword([]byte(hashed), []byte(password)) == nil
}

func letters(c call) (Value, error) { return call{name: "randAlpha", args: c.args}.draw() }

func lettersAsBytes(c call) (Value, error) {
	drawn, err := c.draw()
	return Value{Text: strings.NewReplacer("+", "p", "/", "s").Replace(drawn.Text)}, err
}

// The form of a hash that Sprig makes.
const (
	hashPrefix = "$2a$10$"
	hashLength = 53
)

func standInHash(c call) (Value, error) {
	salted, err := call{name: "randAlphaNum", args: []any{hashLength}}.draw()
	return Value{Text: c.userPrefix() + hashPrefix + salted.Text}, err
}

func isEncrypted(c call, value Value, _ time.Time) (fits bool) {
	// Sprig panics on a text that it did not encrypt with this key.
	defer func() { _ = recover() }()
	plain, err := library()["decryptAES"].(func(string, string) (string, error))(c.args[0].(string), value.Text)
	return err == nil && isBase64(value.Text) && plain == c.args[1].(string)
}
