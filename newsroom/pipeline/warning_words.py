"""The words by which a post warns of death, injury or nudity, in the languages of `signal_words.DISPUTES`."""

# As there, a word with a common innocent sense ("graphic", "gore", "body", "explicit") stands only inside a phrase.
WARNINGS = {
    "English": (
        "graphic warning, warning graphic, graphic content, graphic image, graphic images, graphic photo, "
        "graphic photos, graphic picture, graphic pictures, graphic footage, graphic scenes, very graphic, "
        "extremely graphic, graphiccontent, graphicwarning, nsfw, nsfl, content warning, trigger warning, "
        "viewer discretion, distressing images, distressing content, distressing scenes, disturbing images, "
        "disturbing content, sensitive content, sensitive images, cw death, cw blood, cw gore, cw injury, tw death, "
        "tw blood, tw gore, tw injury, dead body, dead bodies, corpse, corpses, human remains, body parts, "
        "charred bodies, beheaded, beheading, decapitated, dismembered, mutilated, nudity"
    ),
    "Spanish": (
        "imágenes fuertes, imagenes fuertes, imagen fuerte, fuertes imágenes, fuertes imagenes, imágenes sensibles, "
        "imagenes sensibles, contenido sensible, contenido gráfico, contenido grafico, contenido explícito, "
        "herir la sensibilidad, herir su sensibilidad, cadáver, cadáveres, cadaver, cadaveres, cuerpo sin vida, "
        "cuerpos sin vida, decapitado, desnudez"
    ),
    "Portuguese": (
        "imagens fortes, imagem forte, cenas fortes, conteúdo sensível, conteudo sensivel, imagens sensíveis, "
        "imagens chocantes, corpo sem vida, corpos carbonizados, nudez"
    ),
    "French": (
        "images choquantes, image choquante, images difficiles, images violentes, âmes sensibles, ames sensibles, "
        "contenu sensible, contenu choquant, heurter la sensibilité, cadavre, cadavres, corps sans vie, "
        "décapité, nudité"
    ),
    "German": (
        "triggerwarnung, inhaltswarnung, verstörende bilder, verstörendes bild, drastische bilder, sensible inhalte, "
        "nichts für schwache nerven, leiche, leichen, leichnam, enthauptet, nacktheit"
    ),
    "Italian": "immagini forti, immagine forte, immagini crude, contenuto sensibile, cadavere, cadaveri, nudità",
    "Dutch": "schokkende beelden, heftige beelden, schokkende foto, gevoelige inhoud, dode lichamen, levenloos lichaam",
    "Polish": "drastyczne zdjęcia, drastyczne zdjęcie, drastyczne treści, uwaga drastyczne, zwłoki, nagość",
    "Russian": "шокирующие кадры, жестокие кадры, шок контент, слабонервным, труп, трупы, трупов, тела погибших",
    "Ukrainian": "чутливий контент, шокуючі кадри, жорстокі кадри, трупи, трупів, тіла загиблих",
    "Turkish": "hassas içerik, hassas görüntü, hassas görüntüler, rahatsız edici görüntüler, ceset, cesetler, cesedi",
    "Indonesian": "konten sensitif, gambar sensitif, konten mengganggu, foto sadis, mayat, jenazah, jasad",
    "Arabic": "مشاهد قاسية, صور قاسية, مشاهد صادمة, صور صادمة, محتوى حساس, جثة, جثث, الجثث, جثامين, أشلاء, اشلاء",
    "Persian and Urdu": "تصاویر دلخراش, تصویر دلخراش, محتوای حساس, اجساد, جسد, لاش, لاشیں",
    "Hindi": "विचलित कर, संवेदनशील सामग्री, वीभत्स, शव, लाश, लाशें",
}
UNSPACED_WARNINGS = (
    "血腥, 慎入, 尸体, 屍體, 遗体, 遺體, 引起不适, 引起不適, 裸露, 閲覧注意, グロ注意, グロ画像, 遺体, 死体, "
    "혐오주의, 혐오 주의, 열람주의, 잔인주의, 시신, 시체"
)
