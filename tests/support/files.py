"""Files in each format, made by the libraries that people make them with."""

import io
import zipfile

import numpy as np
import xlsxwriter
from PIL import Image
from scipy.io import wavfile


def saved(save, *arguments, **options):
    file = io.BytesIO()
    save(file, *arguments, **options)
    return file.getvalue()


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def workbook(**sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "dd/mm/yy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
    return file.getvalue()


def picture(pixels, kind="PNG", dtype=np.uint8):
    return saved(Image.fromarray(np.array(pixels, dtype)).save, kind)


def tone(hertz, rate=8000, loudness=9000, channels=1):
    wave = loudness * np.sin(2 * np.pi * hertz * np.arange(rate // 2) / rate)
    return saved(wavfile.write, rate, np.tile(wave[:, None], channels).astype(np.int16))
