"""Saves one logo in the ways that people do, with Pillow and pypng: save_logos.py FOLDER

Upright, it is twice as wide as tall: red on the left, and green over blue on the right.
"""

import sys
from pathlib import Path

import png  # type: ignore[import-untyped]
from PIL import Image, ImageCms, ImageOps

ORIENTATION = 0x0112
# How the pixels are stored under each EXIF orientation, so that a viewer shows them upright.
STORED = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def drawn(height: int) -> Image.Image:
    logo = Image.new("RGB", (2 * height, height), (200, 0, 0))
    logo.paste((0, 160, 0), (height, 0, 2 * height, height // 2))
    logo.paste((0, 0, 200), (height, height // 2, 2 * height, height))
    return logo


def save_pngs(logo: Image.Image, folder: Path) -> None:
    # What is transparent is black underneath, which shows if the transparency is lost.
    padded = ImageOps.expand(logo.convert("RGBA"), 30, (0, 0, 0, 0))
    padded.save(folder / "transparent.png")
    padded.quantize(4).save(folder / "palette.png", bits=2)
    padded.convert("LA").save(folder / "grey.png")
    padded.convert("RGB").save(folder / "keyed.png", transparency=(0, 0, 0))
    drawn(700).save(folder / "large.png")
    samples, stride = logo.tobytes(), 3 * logo.width
    rows = [samples[at : at + stride] for at in range(0, len(samples), stride)]
    for name, depth, interlace in [("deep", 16, False), ("interlaced", 8, True)]:
        writer = png.Writer(
            *logo.size, greyscale=False, bitdepth=depth, interlace=interlace
        )
        scale = (2**depth - 1) // 255
        with (folder / f"{name}.png").open("wb") as file:
            writer.write(file, [[value * scale for value in row] for row in rows])
    Image.new("1", (20_000, 10_000)).save(folder / "bomb.png")


def save_jpegs(logo: Image.Image, folder: Path) -> None:
    logo.save(folder / "plain.jpg")
    logo.save(folder / "progressive.jpg", progressive=True)
    logo.save(folder / "rgb.jpg", keep_rgb=True)
    logo.convert("L").save(folder / "grey.jpg")
    logo.convert("CMYK").save(folder / "cmyk.jpg")
    for name, source in [("cut", "plain"), ("cut-progressive", "progressive")]:
        (folder / f"{name}.jpg").write_bytes(
            (folder / f"{source}.jpg").read_bytes()[:-60]
        )
    whole = (folder / "plain.jpg").read_bytes()
    (folder / "padded.jpg").write_bytes(whole + bytes(100))
    Image.new("L", (6000, 3000)).save(folder / "bomb.jpg")


def main() -> None:
    logo, folder = drawn(64), Path(sys.argv[1])
    save_pngs(logo, folder)
    save_jpegs(logo, folder)
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    for kind in ["png", "jpg"]:
        logo.save(folder / f"profile.{kind}", icc_profile=profile)
    for code, turn in STORED.items():
        exif = Image.Exif()
        exif[ORIENTATION] = code
        for kind in ["png", "jpg"] if code == 6 else ["jpg"]:
            logo.transpose(turn).save(folder / f"turned-{code}.{kind}", exif=exif)
    for kind in ["gif", "webp"]:
        logo.save(folder / f"logo.{kind}")


if __name__ == "__main__":
    main()
