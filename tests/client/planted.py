"""Invented secrets of many kinds, put together at run time so that none stands whole in the repository."""

import random
import string

BASE62 = string.ascii_letters + string.digits
HEX = "0123456789abcdef"
UPPER = string.ascii_uppercase + "234567"


def planted_secrets(seed=0):
    """kind -> (a text that holds the secret, the secret)"""
    draw = random.Random(seed)

    def noise(length, alphabet=BASE62):
        return "".join(draw.choices(alphabet, k=length - 2)) + ("7a" if "a" in alphabet else alphabet[-2:])

    def card(prefix, length):
        body = prefix + noise(length - len(prefix) - 1, string.digits)
        total = sum(sum(divmod(int(digit) * (2 - place % 2), 10)) for place, digit in enumerate(reversed(body)))
        return body + str(-total % 10)

    def pem(kind):
        edge = "-" * 5 + "{} " + kind + " KEY" + "-" * 5
        return "\n".join([edge.format("BEGIN"), noise(64), "{}", noise(10) + "==", edge.format("END")])

    tokens = {
        "openai": "sk-" + "proj-" + noise(64),
        "anthropic": "sk-" + "ant-api03-" + noise(90),
        "aws access key": "AK" + "IA" + noise(16, UPPER),
        "github": "gh" + "p_" + noise(36),
        "github fine-grained": "github" + "_pat_" + noise(22) + "_" + noise(59),
        "gitlab": "gl" + "pat-" + noise(20),
        "google api key": "AI" + "za" + noise(35),
        "google oauth": "ya" + "29." + noise(80),
        "slack": "xo" + "xb-" + noise(12, string.digits) + "-" + noise(24),
        "stripe": "sk" + "_live_" + noise(24),
        "stripe webhook": "wh" + "sec_" + noise(32),
        "hugging face": "hf" + "_" + noise(34),
        "groq": "gs" + "k_" + noise(52),
        "npm": "np" + "m_" + noise(36),
        "pypi": "py" + "pi-AgEI" + noise(70),
        "sendgrid": "S" + "G." + noise(22) + "." + noise(43),
        "twilio": "S" + "K" + noise(32, HEX),
        "shopify": "sh" + "pat_" + noise(32, HEX),
        "digitalocean": "do" + "p_v1_" + noise(64, HEX),
        "databricks": "da" + "pi" + noise(32, HEX),
        "docker": "dc" + "kr_pat_" + noise(27),
        "vault": "hv" + "s." + noise(40),
        "langsmith": "ls" + "v2_pt_" + noise(32, HEX) + "_" + noise(10, HEX),
        "linear": "li" + "n_api_" + noise(40),
        "notion": "nt" + "n_" + noise(46),
        "telegram": noise(9, string.digits) + ":A" + "A" + noise(33),
        "json web token": "ey" + "J" + noise(30) + ".ey" + "J" + noise(50) + "." + noise(43),
    }
    visa = card("4", 16)
    placed = {
        "rsa private key": (pem("RSA PRIVATE"), noise(64)),
        "openssh private key": (pem("OPENSSH PRIVATE"), noise(64)),
        "slack webhook": ("POST https://hooks.slack" + ".com/services/T0AAAAAAA/B0AAAAAAA/{}", noise(24)),
        "database url": ("could not connect to postgres://app:{}@db.internal:5432/shop", noise(14)),
        "url with a token as its user": ("git clone https://{}@git.example.com/shop.git", noise(32)),
        "token in a query": ("GET https://api.example.com/v1/orders?access_token={}&page=2", noise(30)),
        "signed url": ("https://files.example.com/a.pdf?se=2027-01-01&sig={}", noise(44)),
        "bearer header": ("curl -H 'Authorization: Bearer {}' https://api.example.com", noise(32)),
        "basic header": ("Authorization: Basic {}", noise(26) + "=="),
        "api key header": ("X-Api-Key: {}", noise(32, HEX)),
        "cookie header": ("Cookie: theme=dark; sid={}", noise(32)),
        "aws secret key": ("aws_secret_access_key = {}", noise(20) + "/" + noise(19)),
        "azure connection string": ("AccountName=shop;AccountKey={};EndpointSuffix=example.net", noise(86) + "=="),
        "env password": ("export DB_PASSWORD={}", noise(10) + "!"),
        "env token": ('DEPLOY_TOKEN="{}"', noise(24)),
        "yaml password": ("database:\n  password: {}\n  port: 5432", noise(12)),
        "json secret": ('{"client_id": "shop", "client_secret": "{}"}', noise(28)),
        "xml password": ("<server><password>{}</password></server>", noise(12)),
        "password flag": ("deploy --password {} --force", noise(12)),
        "curl user": ("curl -s -u admin:{} https://api.example.com", noise(12)),
        "mysql flag": ("mysql -u root -p{} shop", noise(12)),
        "netrc": ("machine example.com login deploy password {}", noise(12)),
        "password in a sentence": ("Log in for me, my password is {}.", noise(12)),
        "visa card": ("Charge {} please", " ".join(visa[place : place + 4] for place in range(0, 16, 4))),
        "mastercard": ("My card is {}.", card("53", 16)),
        "amex card": ("card number: {}", card("37", 15)),
        "e-mail address": ("Write to {} about it", noise(8, string.ascii_lowercase) + ".doe@" + "example.org"),
        "international phone": ("Ring {} after six", "+44 7700 " + "900" + noise(3, string.digits)),
        "us phone": ("Reach me on {}.", "(415) 555-" + "01" + str(draw.randint(10, 99))),
    }
    placed |= {kind: ("The call with {} was refused", token) for kind, token in tokens.items()}
    return {kind: (text.replace("{}", secret), secret) for kind, (text, secret) in placed.items()}
