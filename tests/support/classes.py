"""Groups and their people."""

import secrets


def new_group(lab, leader):
    made = lab.admin.create_group(f"class {secrets.token_hex(3)}", [leader.user["name"]])
    return leader.group(made["id"])


def signed_up(lab, group, password="a password"):
    """The client of an account that the group's code has made."""
    name = f"student {secrets.token_hex(3)}"
    body = {"code": group["code"], "name": name, "password": password}
    token = lab.http_as(None).post("/join", json=body).json()["token"]
    return lab.client_for({"name": name, "token": token})


def small_dataset(person):
    content = "x,y,kind\n" + "".join(f"{n * 1.5},{n % 3},{'ab'[n % 2]}\n" for n in range(20))
    return person.http.post("/datasets", files={"file": ("d.csv", content)}).json()["id"]
